mod capture;
fn main() {}
