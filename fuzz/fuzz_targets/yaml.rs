#![no_main]

// libFuzzer's own hook aborts on any panic, even the scanner's one that dryrig catches. One that escapes still aborts.
libfuzzer_sys::fuzz_target!(init: drop(std::panic::take_hook()), |bytes: &[u8]| dryrig::fuzzing::yaml(bytes));
