// Prints samples as lines of CSV at a steady rate, for `arbusto record`.
// Set these three constants, and read your own sensor in readSample.

#define HEADER "x,y,z"
const int VALUES = 3;
const unsigned long PERIOD_MICROS = 20000;

void readSample(float *sample) {
  for (int i = 0; i < VALUES; i++) sample[i] = analogRead(A0 + i);
}

unsigned long lastSample;

void setup() {
  // This carries 11,520 characters a second. If the lines need more, the rate falls.
  Serial.begin(115200);
  while (!Serial) {}
  Serial.println(F("time_us," HEADER));
  lastSample = micros();
}

void loop() {
  const unsigned long now = micros();
  if (now - lastSample < PERIOD_MICROS) return;
  lastSample += PERIOD_MICROS;

  float sample[VALUES];
  readSample(sample);
  Serial.print(now);
  for (int i = 0; i < VALUES; i++) {
    Serial.print(',');
    Serial.print(sample[i], sample[i] == floor(sample[i]) ? 0 : 6);
  }
  Serial.println();
}
