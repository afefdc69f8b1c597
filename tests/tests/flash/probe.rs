//! A probe-rs driver for an emulated [`Chip`]. It stands in for USB and SWD, and nothing above.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use probe_rs::MemoryInterface;
use probe_rs::architecture::arm::dp::{DpAddress, DpRegisterAddress};
use probe_rs::architecture::arm::memory::ArmMemoryInterface;
use probe_rs::architecture::arm::sequences::ArmDebugSequence;
use probe_rs::architecture::arm::{
    ArmDebugInterface, ArmError, DapAccess, DapProbe, FullyQualifiedApAddress as Port, SwdSequence,
    SwoAccess, SwoConfig, ap,
};
use probe_rs::probe::{DebugProbe, DebugProbeError, Probe, WireProtocol};

use crate::chip::Chip;

type Arm<T = ()> = Result<T, ArmError>;
type Wire<T = ()> = Result<T, DebugProbeError>;

/// Its clones share one chip, so that a test can look at it after probe-rs has taken the probe.
#[derive(Clone, Debug)]
pub struct QemuProbe(Arc<Mutex<Chip>>);

impl QemuProbe {
    pub fn new(chip: Chip) -> Self {
        Self(Arc::new(Mutex::new(chip)))
    }

    pub fn chip(&self) -> MutexGuard<'_, Chip> {
        self.0.lock().unwrap()
    }
}

fn fault(address: u64) -> ArmError {
    ArmError::Other(format!("bus fault at {address:#x}"))
}

/// Defines methods that ignore their arguments and give one result.
macro_rules! fixed {
    ($result:expr => $($name:ident($($argument:ty),*) -> $returns:ty;)*) => {
        $(fn $name(&mut self, $(_: $argument),*) -> $returns { $result })*
    };
}

const ABSENT: ArmError = ArmError::NotImplemented("not emulated");
const UNWIRED: DebugProbeError = DebugProbeError::NotImplemented { function_name: "not emulated" };

impl MemoryInterface<ArmError> for QemuProbe {
    fixed!(false => supports_native_64bit_access() -> bool;);
    fixed!(Ok(()) => flush() -> Arm;);
    fixed!(Err(ABSENT) =>
        read_64(u64, &mut [u64]) -> Arm;
        read_16(u64, &mut [u16]) -> Arm;
        write_64(u64, &[u64]) -> Arm;
        write_16(u64, &[u16]) -> Arm;
    );

    fn supports_8bit_transfers(&self) -> Arm<bool> {
        Ok(true)
    }

    fn read_8(&mut self, address: u64, bytes: &mut [u8]) -> Arm {
        bytes.copy_from_slice(&self.chip().read(address, bytes.len()).ok_or(fault(address))?);
        Ok(())
    }

    fn write_8(&mut self, address: u64, bytes: &[u8]) -> Arm {
        self.chip().write(address, bytes).ok_or(fault(address))
    }

    fn read_32(&mut self, address: u64, words: &mut [u32]) -> Arm {
        let bytes = self.chip().read(address, 4 * words.len()).ok_or(fault(address))?;
        for (word, &bytes) in words.iter_mut().zip(bytes.as_chunks().0) {
            *word = u32::from_le_bytes(bytes);
        }
        Ok(())
    }

    fn write_32(&mut self, address: u64, words: &[u32]) -> Arm {
        self.write_8(address, &words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())
    }
}

impl ArmMemoryInterface for QemuProbe {
    fixed!(Err(ABSENT) => base_address() -> Arm<u64>; generic_status() -> Arm<ap::CSW>;);

    fn fully_qualified_address(&self) -> Port {
        Port::v1_with_default_dp(0)
    }

    fn get_arm_debug_interface(&mut self) -> Wire<&mut dyn ArmDebugInterface> {
        Ok(self)
    }
}

impl SwdSequence for QemuProbe {
    fixed!(Err(UNWIRED) => swj_sequence(u8, u64) -> Wire;);

    /// probe-rs calls this only to release the reset pin.
    fn swj_pins(&mut self, levels: u32, _: u32, _: u32) -> Wire<u32> {
        self.chip().reset();
        Ok(levels)
    }
}

impl SwoAccess for QemuProbe {
    fixed!(Err(ABSENT) =>
        enable_swo(&SwoConfig) -> Arm;
        disable_swo() -> Arm;
        read_swo_timeout(Duration) -> Arm<Vec<u8>>;
    );
}

impl DapAccess for QemuProbe {
    fixed!(Err(ABSENT) =>
        read_raw_dp_register(DpAddress, DpRegisterAddress) -> Arm<u32>;
        write_raw_dp_register(DpAddress, DpRegisterAddress, u32) -> Arm;
    );
    fixed!(None => try_dap_probe_mut() -> Option<&mut dyn DapProbe>;);
    // Both an access port that does not exist and a locked nRF52's read as zero.
    fixed!(Ok(0) => read_raw_ap_register(&Port, u64) -> Arm<u32>;);

    fn write_raw_ap_register(&mut self, _: &Port, register: u64, value: u32) -> Arm {
        self.chip().port_writes.push((register, value));
        Ok(())
    }

    fn try_dap_probe(&self) -> Option<&dyn DapProbe> {
        None
    }
}

impl ArmDebugInterface for QemuProbe {
    fixed!(Ok(()) => reinitialize() -> Arm; select_debug_port(DpAddress) -> Arm;);

    fn access_ports(&mut self, port: DpAddress) -> Arm<BTreeSet<Port>> {
        Ok([Port::v1_with_dp(port, 0)].into())
    }

    fn close(self: Box<Self>) -> Probe {
        Probe::from_specific_probe(self)
    }

    fn current_debug_port(&self) -> Option<DpAddress> {
        Some(DpAddress::Default)
    }

    fn memory_interface(&mut self, _: &Port) -> Arm<Box<dyn ArmMemoryInterface + '_>> {
        Ok(Box::new(self.clone()))
    }
}

impl DebugProbe for QemuProbe {
    fixed!(Ok(()) =>
        attach() -> Wire;
        detach() -> Result<(), probe_rs::Error>;
        target_reset_deassert() -> Wire;
        select_protocol(WireProtocol) -> Wire;
    );
    fixed!(Err(UNWIRED) =>
        set_speed(u32) -> Wire<u32>;
        target_reset() -> Wire;
    );

    fn target_reset_assert(&mut self) -> Wire {
        self.chip().is_deaf = false;
        Ok(())
    }

    fn get_name(&self) -> &str {
        "QEMU"
    }

    fn speed_khz(&self) -> u32 {
        1000
    }

    fn active_protocol(&self) -> Option<WireProtocol> {
        Some(WireProtocol::Swd)
    }

    fn into_probe(self: Box<Self>) -> Box<dyn DebugProbe> {
        self
    }

    fn has_arm_interface(&self) -> bool {
        true
    }

    fn try_get_arm_debug_interface<'probe>(
        self: Box<Self>,
        _: Arc<dyn ArmDebugSequence>,
    ) -> Result<Box<dyn ArmDebugInterface + 'probe>, (Box<dyn DebugProbe>, ArmError)> {
        Ok(self)
    }
}
