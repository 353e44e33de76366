//! Says when the allocator may use huge pages. They make a growing heap quicker, and cost up to about 20 MiB.

/// An input of this size is kept packed, so the heap hardly grows after it has been read.
const LEAST_LEAN_INPUT_BYTES: usize = 8 << 20;

/// Turns huge pages on or off for this process. The kernel zeroes each one, which would take a fifth of a short run.
pub fn allow(#[cfg_attr(not(target_os = "linux"), expect(unused_variables))] are_allowed: bool) {
    #[cfg(target_os = "linux")]
    rustix::thread::disable_transparent_huge_pages(!are_allowed).ok();
}

pub fn forbid_for_large_input(bytes: usize) {
    if bytes >= LEAST_LEAN_INPUT_BYTES {
        allow(false);
    }
}
