//! The debug registers of a Cortex-M, which QEMU lacks, played over its gdb stub.

use std::collections::HashMap;

use crate::gdb::Gdb;

const AIRCR: u64 = 0xe000_ed0c;
const DFSR: u64 = 0xe000_ed30;
const DHCSR: u64 = 0xe000_edf0;
const DCRSR: u64 = 0xe000_edf4;
const DCRDR: u64 = 0xe000_edf8;
const DEMCR: u64 = 0xe000_edfc;
pub const CPUID: u64 = 0xe000_ed00;

/// Everything from here upwards is played, and reads as what was last written.
const SYSTEM: u64 = 0xe000_0000;

const CORTEX_M0: u32 = 0x410c_c200;
const SYSTEM_RESET: u32 = 1 << 2;
const CATCH_RESET: u32 = 1;
const DEBUG: u32 = 1;
const HALT: u32 = 1 << 1;
const STEP: u32 = 1 << 2;
const WRITE_REGISTER: u32 = 1 << 16;

/// The bits of DFSR.
const WAS_HALTED: u32 = 1;
const HIT_BREAKPOINT: u32 = 1 << 1;
const CAUGHT_RESET: u32 = 1 << 3;

/// gdb's numbers for registers.
const SP: u32 = 13;
const LR: u32 = 14;
const PC: u32 = 15;
const XPSR: u32 = 25;

const BKPT: [u8; 2] = [0x00, 0xbe];
const WFI: [u8; 2] = [0x30, 0xbf];

/// An emulated chip, halted at first.
#[derive(Debug)]
pub struct Chip {
    gdb: Gdb,
    running: bool,
    was_reset: bool,
    breakpoint: Option<u32>,
    /// Words that are not QEMU's. A test can add some, to pose as another chip.
    pub words: HashMap<u64, u32>,
    /// What has been written to the registers of access ports, where Nordic's mass erase is.
    pub port_writes: Vec<(u64, u32)>,
    /// Whether its memory reads as zeros until it is halted, as a sleeping STM32's does.
    pub sleeps: bool,
    /// Whether it answers no probe until its reset pin is pulled.
    pub is_deaf: bool,
}

impl Chip {
    pub fn new(gdb: Gdb) -> Self {
        let (words, port_writes) = ([(CPUID, CORTEX_M0)].into(), Vec::new());
        let (running, was_reset, breakpoint, sleeps, is_deaf) = Default::default();
        Self { gdb, running, was_reset, breakpoint, words, port_writes, sleeps, is_deaf }
    }

    pub fn read(&mut self, address: u64, length: usize) -> Option<Vec<u8>> {
        if self.is_deaf {
            return None;
        }
        if self.sleeps && self.running && address < SYSTEM {
            return Some(vec![0; length]);
        }
        if length != 4 || address < SYSTEM && !self.words.contains_key(&address) {
            return self.paused(|gdb| gdb.read(address, length));
        }
        self.poll();
        let mut word = *self.word(address);
        if address == DHCSR {
            // S_REGRDY, S_HALT and S_RESET_ST.
            let was_reset = std::mem::take(&mut self.was_reset);
            word |= 1 << 16 | u32::from(!self.running) << 17 | u32::from(was_reset) << 25;
        }
        Some(word.to_le_bytes().into())
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Option<()> {
        if address < SYSTEM {
            return self.paused(|gdb| gdb.write(address, bytes));
        }
        let value = u32::from_le_bytes(bytes.try_into().ok()?);
        match address {
            DHCSR => self.control(value & 0xffff),
            DCRSR => self.transfer_register(value),
            DFSR => *self.word(DFSR) &= !value,
            AIRCR if value & SYSTEM_RESET != 0 => self.reset(),
            _ => *self.word(address) = value,
        }
        Some(())
    }

    fn word(&mut self, address: u64) -> &mut u32 {
        self.words.entry(address).or_default()
    }

    fn is_at(&mut self, address: u32, instruction: [u8; 2]) -> bool {
        self.gdb.read(address.into(), 2).is_some_and(|code| code == instruction)
    }

    fn control(&mut self, bits: u32) {
        *self.word(DHCSR) = bits;
        if bits & (HALT | STEP) == 0 {
            return self.resume();
        }
        self.halt();
        // Halting wakes a real core from WFI. QEMU's sleeps on, and would never finish a step.
        let previous = self.gdb.register(PC).wrapping_sub(2);
        if bits & HALT == 0 && !self.is_at(previous, WFI) {
            self.gdb.ask("s");
        }
        *self.word(DFSR) |= WAS_HALTED;
    }

    fn transfer_register(&mut self, request: u32) {
        let number = match request & 0x7f {
            number @ 0..=15 => number,
            16 => XPSR,
            17 => SP,
            _ => return *self.word(DCRDR) = 0,
        };
        let value = *self.word(DCRDR);
        if request & WRITE_REGISTER == 0 {
            *self.word(DCRDR) = self.gdb.register(number);
        } else {
            self.gdb.set_register(number, if number == PC { value & !1 } else { value });
        }
    }

    pub fn reset(&mut self) {
        self.halt();
        // QEMU resets some time after it has answered, and then clears this register.
        self.gdb.set_register(0, 1);
        self.gdb.reset();
        while self.gdb.register(0) != 0 {}
        self.was_reset = true;
        if *self.word(DEMCR) & CATCH_RESET != 0 {
            *self.word(DFSR) |= CAUGHT_RESET;
            // Under reset, probe-rs counts on the catch before it has enabled debugging.
            *self.word(DHCSR) |= DEBUG | HALT;
        } else {
            *self.word(DHCSR) &= !HALT;
            self.resume();
        }
    }

    fn resume(&mut self) {
        // Blank flash has no code to run, and QEMU would end at the lock-up.
        if self.running || self.gdb.register(PC) == 0 {
            return;
        }
        // A flash algorithm returns to a BKPT, which QEMU would turn into a fault.
        let caller = self.gdb.register(LR) & !1;
        if self.breakpoint.is_none() && self.is_at(caller, BKPT) {
            self.gdb.ask(&format!("Z0,{caller:x},2"));
            self.breakpoint = Some(caller);
        }
        *self.word(DFSR) = 0;
        self.gdb.send("c");
        self.running = true;
    }

    fn poll(&mut self) {
        if self.running && self.gdb.has_news() {
            self.note_stop();
        }
    }

    fn halt(&mut self) {
        self.poll();
        if self.running {
            self.gdb.interrupt();
            self.note_stop();
        }
    }

    fn note_stop(&mut self) {
        self.gdb.receive();
        self.running = false;
        // Until it is hit the breakpoint stays: in a nested call, LR no longer leads to it.
        let pc = self.gdb.register(PC);
        if self.breakpoint.take_if(|address| *address == pc).is_some() {
            self.gdb.ask(&format!("z0,{pc:x},2"));
            *self.word(DFSR) |= HIT_BREAKPOINT;
        }
    }

    /// A real probe reaches memory while the core runs; gdb has to stop it.
    fn paused<T>(&mut self, access: impl FnOnce(&mut Gdb) -> T) -> T {
        let was_running = self.running;
        self.halt();
        let result = access(&mut self.gdb);
        if was_running && *self.word(DFSR) & HIT_BREAKPOINT == 0 {
            self.resume();
        }
        result
    }
}
