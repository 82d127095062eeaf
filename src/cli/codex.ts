export const HELP = '';
export async function run() {
  return 0;
}
