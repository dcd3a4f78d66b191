#[inline(never)]
fn fail() {
    panic!("on purpose");
}

fn main() {
    fail();
}
