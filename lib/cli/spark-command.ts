export async function sparkCommand(..._: unknown[]): Promise<void> {}
