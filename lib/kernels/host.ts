// Imported from JavaScript.

/** Writes a float as JavaScript prints it, and returns where that ends. */
export declare function printFloat(at: usize, value: f64): usize;
