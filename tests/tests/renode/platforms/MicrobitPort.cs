using System;
using Antmicro.Renode.Core;
using Antmicro.Renode.Peripherals.Bus;

namespace Antmicro.Renode.Peripherals.Arbusto
{
    // Port 0 of the micro:bit v2, with the accelerometer on two of its pins. Renode's own port has no
    // open-drain pins. Offsets count from 0x500, as in that one.
    public class MicrobitPort : IDoubleWordPeripheral, IKnownSize
    {
        const long OutSet = 0x08, OutClear = 0x0c, In = 0x10, PinConfig = 0x200;
        const int Scl = 8, Sda = 16, SecondRow = 22;
        // The fourth column is on port 1.
        static readonly int[] Columns = { 28, 11, 31 };

        readonly uint[] configs = new uint[32];
        readonly Lsm303agr sensor;
        readonly I2cTarget target;
        uint output;

        public MicrobitPort(IMachine machine)
        {
            sensor = new Lsm303agr(() => machine.ElapsedVirtualTime.TimeElapsed.TotalSeconds);
            target = new I2cTarget(sensor);
        }

        public long Size => 0x300;

        // Whether a device is holding the clock line low.
        public bool ClockIsHeld { get; set; }

        // Sets the acceleration in mg. From each set-up of the sensor on, x grows by `step` with every reading.
        public void Accelerate(int x, int y, int z, int step) => sensor.Accelerate(x, y, z, step);

        // Leaves the sensor as a reset of the chip in the middle of a reading would.
        public void InterruptReading() => target.BeginSendingZeros();

        // Whether an LED of the second row is lit.
        public bool IsLit(int column) => Drives(SecondRow, true) && Drives(Columns[column], false);

        // The sensor has no reset line, so it keeps its state.
        public void Reset()
        {
            output = 0;
            Array.Clear(configs);
            target.Observe(SclLevel, SdaLevel);
        }

        public uint ReadDoubleWord(long offset) =>
            offset == In ? Input(Scl, SclLevel) | Input(Sda, SdaLevel) : 0;

        public void WriteDoubleWord(long offset, uint value)
        {
            if (offset == OutSet) output |= value;
            if (offset == OutClear) output &= ~value;
            if (offset >= PinConfig) configs[(offset - PinConfig) / 4] = value;
            target.Observe(SclLevel, SdaLevel);
        }

        bool SclLevel => Level(Scl, ClockIsHeld);

        bool SdaLevel => Level(Sda, target.PullsData);

        // A pin that drives a high level wins, so the bus works only with open-drain pins.
        bool Level(int pin, bool isPulled) => Drives(pin, true) || !(Drives(pin, false) || isPulled);

        bool Drives(int pin, bool level)
        {
            bool isOutput = (configs[pin] & 1) == 1, isOpenDrain = (configs[pin] >> 8 & 7) >= 6;
            return isOutput && (output >> pin & 1) == (level ? 1 : 0) && !(level && isOpenDrain);
        }

        uint Input(int pin, bool level) => level && (configs[pin] & 2) == 0 ? 1u << pin : 0;
    }

    // The sensor's side of the I2C protocol, edge by edge.
    class I2cTarget
    {
        enum Phase { Idle, Address, Register, Writing, Reading }

        // The magnetometer takes settings and ignores them.
        const int Accelerometer = 0x19, Magnetometer = 0x1e;

        readonly Lsm303agr sensor;
        Phase phase;
        bool scl = true, sda = true, isAcknowledged;
        // `clocks` counts the rising edges within a byte, of which the ninth is the acknowledgement.
        int clocks, received, sending, address, register;

        public I2cTarget(Lsm303agr sensor) => this.sensor = sensor;

        public bool PullsData { get; private set; }

        public void BeginSendingZeros() =>
            (phase, clocks, sending, PullsData, sda) = (Phase.Reading, 1, 0, true, false);

        public void Observe(bool newScl, bool newSda)
        {
            if (scl && newScl && sda != newSda) (phase, clocks) = (newSda ? Phase.Idle : Phase.Address, 0);
            else if (phase != Phase.Idle && !scl && newScl) Sample(newSda);
            else if (phase != Phase.Idle && scl && !newScl) Drive();
            (scl, sda) = (newScl, newSda);
        }

        void Sample(bool bit)
        {
            if (++clocks <= 8) received = (received << 1 | (bit ? 1 : 0)) & 0xff;
            else isAcknowledged = !bit;
        }

        void Drive()
        {
            if (clocks == 8)
            {
                PullsData = phase != Phase.Reading && Accept();
                return;
            }
            if (clocks == 9)
            {
                clocks = 0;
                if (!isAcknowledged) phase = Phase.Idle;
                if (phase == Phase.Reading) sending = sensor.Read(NextRegister());
            }
            PullsData = phase == Phase.Reading && (sending << clocks & 0x80) == 0;
        }

        bool Accept()
        {
            if (phase == Phase.Address)
            {
                address = received >> 1;
                phase = received % 2 == 1 ? Phase.Reading : Phase.Register;
                if (address != Accelerometer && address != Magnetometer) phase = Phase.Idle;
            }
            else if (phase == Phase.Register) (register, phase) = (received, Phase.Writing);
            else if (address == Accelerometer) sensor.Write(NextRegister(), received);
            return phase != Phase.Idle;
        }

        // The top bit of a register's address asks for those after it too.
        int NextRegister() => (register >= 0x80 ? register++ : register) & 0x7f;
    }

    // The registers of the accelerometer in high-resolution mode. It gives zeros in any other mode,
    // and for the seven periods that it needs to settle.
    class Lsm303agr
    {
        const int WhoAmI = 0x0f, Control1 = 0x20, Control4 = 0x23, FirstOutput = 0x28, LastOutput = 0x2d;
        static readonly int[] Hertz = { 0, 1, 10, 25, 50, 100, 200, 400 };
        static readonly int[] MilliGPerDigit = { 1, 2, 4, 12 };

        readonly Func<double> seconds;
        readonly int[] registers = new int[128];
        int[] milliG = new int[3];
        int step, readings;
        double changed;

        public Lsm303agr(Func<double> seconds)
        {
            this.seconds = seconds;
            registers[WhoAmI] = 0x33;
        }

        public void Accelerate(int x, int y, int z, int step) => (milliG, this.step) = (new[] { x, y, z }, step);

        public void Write(int register, int value)
        {
            registers[register] = value;
            if (register == Control1 || register == Control4) (changed, readings) = (seconds(), 0);
        }

        public int Read(int register)
        {
            if (register < FirstOutput || register > LastOutput) return registers[register];
            bool isHighResolution = (registers[Control4] & 8) != 0;
            if (!isHighResolution || (seconds() - changed) * Hertz[registers[Control1] >> 4] < 7) return 0;
            int axis = (register - FirstOutput) / 2;
            int value = milliG[axis] + (axis == 0 ? step * readings : 0);
            int word = value / MilliGPerDigit[registers[Control4] >> 4 & 3] << 4;
            if (register == LastOutput) readings++;
            return word >> 8 * (register % 2) & 0xff;
        }
    }
}
