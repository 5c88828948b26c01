//! Any entries of `amdhsa.printf`, each on a line, then an empty line, and then any records.
#![no_main]

use amdgpu_abi_loader::printf::Formats;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(split) = bytes.windows(2).position(|pair| pair == b"\n\n") else { return };
    let Ok(formats) = Formats::from_entries(bytes[..split].split(|&byte| byte == b'\n')) else {
        return;
    };
    let records = &bytes[split + 2..];
    let size = (records.len() as u32).to_le_bytes();
    for buffer in [records, &[&size, &size, records].concat()] {
        let mut decoded = formats.decode(buffer);
        if let Some(error) = decoded.by_ref().take(64).find_map(Result::err) {
            assert!(
                error.offset.is_some_and(|offset| offset <= buffer.len().max(8))
                    && decoded.next().is_none()
            );
        }
    }
});
