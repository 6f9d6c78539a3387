export async function checkCommand(): Promise<void> {}
