//! Espressif's chips and their built-in probe, which probe-rs keeps in a crate of their own.

/// Below this address an ESP32 has its boot loader and its table of partitions, and here starts its
/// program, in the default tables of ESP-IDF and Arduino.
pub const PROGRAM_START: u64 = 0x1_0000;

/// Whether a name is that of one of these chips.
pub fn is_chip(name: &str) -> bool {
    name.to_lowercase().starts_with("esp32")
}

/// Makes them known to probe-rs.
pub fn register() {
    static REGISTERED: std::sync::Once = std::sync::Once::new();
    REGISTERED.call_once(probe_rs_espressif::register_plugin);
}
