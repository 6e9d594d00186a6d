//! Prints what `print.mjs` prints for WebAssembly.

fn main() {
    println!("{} lanes: {} {}", scenes::lanes(), scenes::mixed(), scenes::heap());
}
