/** Shell text of a test's own, as a script that a link takes. */
export const script = (text) => ({ name: 'test', text });

/** Runs shell text in a machine, and returns what it printed. */
export async function outputOf(machine, text) {
  const { status, stdout, stderr } = await machine.runLong(['sh', '-c', text]);
  if (status !== 0) throw new Error(`${text} failed with ${status}: ${stderr}`);
  return stdout.toString().trimEnd();
}
