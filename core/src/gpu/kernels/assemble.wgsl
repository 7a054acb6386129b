// Copies a part into a view of the whole.

fn element(i: u32) {
    whole[place(i)] = part[i];
}
