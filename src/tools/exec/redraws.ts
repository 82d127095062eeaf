// A progress bar draws its line again and again. Whoever reads the output later needs only the last state.

const ESCAPE = '\x1b';
/** To the first column. */
const COLUMN_ONE = new RegExp(`${ESCAPE}\\[[01]?G`, 'g');
/** Some lines up, to draw them again. */
const LINES_UP = new RegExp(`${ESCAPE}\\[(\\d{0,4})[AF]`);
const STYLE = new RegExp(`${ESCAPE}\\[[0-9;?]{0,40}[A-Za-z]`, 'g');
const MOST_STATES = 10;

/** Leaves out what a terminal would have drawn over, but for a state that is unlike all later ones, such as a warning. */
export function withoutRedraws(text: string): string {
  if (!/\r(?!\n)/.test(text) && !text.includes(ESCAPE) && !text.includes('\b')) return text;
  const lines: string[] = [];
  for (const line of text.replace(COLUMN_ONE, '\r').split('\n')) {
    const [first = '', ...rest] = line.split(LINES_UP);
    let current = first;
    for (let index = 0; index < rest.length; index += 2) {
      lines.length = Math.max(0, lines.length - Number(rest[index] || 1));
      current = rest[index + 1] ?? '';
    }
    lines.push(current);
  }
  return lines.map(lastStates).join('\n');
}

function lastStates(line: string): string {
  const ending = line.endsWith('\r') ? '\r' : '';
  const states = line.split('\r').map(backspaced);
  const drawn = states.filter((state) => state.replace(STYLE, '').trim() !== '');
  if (drawn.length < 2) return (drawn[0] ?? states[0]) + ending;
  const lastOfKind = new Map(drawn.map((state, index) => [kindOf(state), index]));
  const kept = [...lastOfKind.values()].sort((a, b) => a - b).map((index) => drawn[index]);
  const gap = kept.length > MOST_STATES ? [`[${kept.length - MOST_STATES} earlier states of this line left out.]`] : [];
  return [...gap, ...kept.slice(-MOST_STATES)].join('\r') + ending;
}

/** The states of one bar differ in their numbers and their picture, and start with the same word or have none. */
function kindOf(state: string): string {
  const plain = state.replace(STYLE, '');
  return /\p{L}{3,}|^\p{L}+(?=[\b]*$)/u.exec(plain)?.[0] ?? '';
}

/** A backspace counts only if something is written after it. */
function backspaced(state: string): string {
  if (!/[\b][^\b]/.test(state)) return state;
  const cells: string[] = [];
  let column = 0;
  for (const character of state) {
    if (character === '\b') column = Math.max(0, column - 1);
    else cells[column++] = character;
  }
  return cells.join('');
}
