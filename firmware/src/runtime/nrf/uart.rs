//! The UART without DMA. The HAL's driver for the one with DMA can start a transfer twice, if it
//! looks before the chip has reported the first start.

use arbusto_protocol::BAUD;
use embedded_hal::digital::PinState;

use super::pin::Pin;
use crate::Serial;
use crate::runtime::{Register, sleep};

const START_RX: Register = Register(0x4000_2000);
const START_TX: Register = Register(0x4000_2008);
const RXD_READY: Register = Register(0x4000_2108);
const TXD_READY: Register = Register(0x4000_211c);
const INTENSET: Register = Register(0x4000_2304);
const ENABLE: Register = Register(0x4000_2500);
const PSEL_TXD: Register = Register(0x4000_250c);
const PSEL_RXD: Register = Register(0x4000_2514);
const RXD: Register = Register(0x4000_2518);
const TXD: Register = Register(0x4000_251c);
const BAUDRATE: Register = Register(0x4000_2524);

const INTERRUPT: u16 = 2;

/// UART0, without parity or flow control.
pub struct Uart(());

impl Uart {
    /// Starts it on these pins.
    ///
    /// # Safety
    ///
    /// Nothing else uses UART0.
    pub unsafe fn new(txd: Pin, rxd: Pin) -> Self {
        const BAUD_115200: u32 = 0x01d7_e000;
        const ENABLED: u32 = 4;
        const ON_RXD_READY: u32 = 1 << 2;
        const { assert!(BAUD == 115_200) };
        PSEL_TXD.write(txd.into_output(PinState::High).selector());
        PSEL_RXD.write(rxd.into_input().selector());
        BAUDRATE.write(BAUD_115200);
        ENABLE.write(ENABLED);
        INTENSET.write(ON_RXD_READY);
        START_TX.write(1);
        START_RX.write(1);
        Self(())
    }
}

impl Serial for Uart {
    fn read(&mut self) -> Option<u8> {
        (RXD_READY.read() != 0).then(|| {
            // Reading a byte raises the event for the next, so it is cleared first.
            RXD_READY.write(0);
            RXD.read() as u8
        })
    }

    fn write(&mut self, byte: u8) {
        TXD_READY.write(0);
        TXD.write(byte.into());
        while TXD_READY.read() == 0 {}
    }

    fn wait(&mut self) {
        sleep(INTERRUPT, || RXD_READY.read() != 0);
    }
}
