fn main() {
    let path = String::from("words.txt");
    let _ = onefold::app!().state_with(async |(): ()| std::fs::read_to_string(&path));
}
