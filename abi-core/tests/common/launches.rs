//! Launches into a buffer that shows any stray write.

use amdgpu_abi::CodeObjectVersion::V6;
use amdgpu_abi::*;

use super::{V5_PLAIN, args};

pub const NONE: Services = Services::new();
pub const SUBMISSION: Submission =
    Submission { completion_signal: 0x55, ..Submission::new(0x1140, 0x2200) };

pub fn line(blocks: u32) -> Dispatch {
    Dispatch::from_blocks([blocks, 1, 1], [64, 1, 1]).unwrap()
}

/// The segment and the packet. Bytes past the segment, and all of a refused one, must stay as they were.
pub fn launch(
    plan: &Plan,
    dispatch: &Dispatch,
    arguments: impl Arguments,
    services: &Services,
) -> Result<(Vec<u8>, Packet), FillError> {
    let mut buffer = vec![0xAA; plan.kernarg_size() + 40];
    let packet = plan.launch(dispatch, arguments, services, &SUBMISSION, &mut buffer);
    let untouched = buffer.split_off(if packet.is_ok() { plan.kernarg_size() } else { 0 });
    assert!(untouched.iter().all(|&byte| byte == 0xAA));
    Ok((buffer, packet?))
}

pub fn on(processor: &str, properties: KernelProperties) -> Plan {
    let mut kernel = KernelInfo::new(V6, 256);
    kernel.properties = properties;
    kernel.properties.set_limits(Processor::from_name(processor).unwrap());
    Plan::new(&kernel, args(&[], 0, V5_PLAIN), &NONE).unwrap()
}
