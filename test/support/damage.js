// Seeded damage to what a target says.
import fc from 'fast-check';

export const RUNS = Number(process.env.FUZZ_RUNS ?? 300);
export const SEED = Number(process.env.FUZZ_SEED ?? 1);

const PIECES = [
  '\0',
  '\n',
  ' ',
  '|',
  '/',
  '..',
  '-1',
  '9'.repeat(30),
  '\x1b[2J',
  '\u202e',
  '$(id)',
  'file',
  '__proto__',
];
const noise = fc.array(fc.oneof(fc.constantFrom(...PIECES), fc.string({ unit: 'binary', maxLength: 4 })), {
  maxLength: 6,
});
export const damage = fc.record({ at: fc.nat(), cut: fc.nat(12), text: noise.map((pieces) => pieces.join('')) });

export function damaged(bytes, { at, cut, text }) {
  const start = at % (bytes.length + 1);
  return Buffer.concat([bytes.subarray(0, start), Buffer.from(text), bytes.subarray(start + cut)]);
}

export const DRIVES_A_TERMINAL = /(?![\n\t])[\p{Cc}\p{Bidi_Control}]/u;
