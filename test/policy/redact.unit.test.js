import fc from 'fast-check';
import { expect, test } from 'vitest';
import { quote } from '../../src/base/quote.ts';
import { withoutFileContents } from '../../src/policy/redact.ts';

test.for([
  ["cat >.env <<'EOF'\nKEY=secret\nEOF\nrm -rf build", "cat >.env <<'EOF'\n[…]\nEOF\nrm -rf build"],
  ['cat >.env <<EOF\nsecret, never closed', 'cat >.env <<EOF\n[…]\n'],
  ['tee a <<<secret', 'tee a <<<[…]'],
  ['echo secret >>a && make', 'echo […] >>a && make'],
  ['echo secret | sudo tee /etc/a', 'echo […] | sudo tee /etc/a'],
  ['{ echo secret; date; } >a', '{ echo […]; date; } >a'],
  ["apply_patch '*** Begin Patch\n+secret'", 'apply_patch […]'],
  ['ssh box "echo secret >a"', "ssh box 'echo […] >a'"],
  ['bash <<EOF\nrm -rf /srv\necho secret >a\nEOF', 'bash <<EOF\nrm -rf /srv\necho […] >a\nEOF'],
])('%j is logged without what it writes', ([command, logged]) => {
  expect(withoutFileContents(command)).toBe(logged);
});

test.for(['echo "<<X"\nrm -rf /srv', 'echo hello 2>/dev/null', 'make >log 2>&1', 'git commit -m "a > b"'])(
  '%j is logged whole',
  (command) => expect(withoutFileContents(command)).toBe(command),
);

test('no text that is written to a file survives, and what follows it does', () => {
  const property = fc.property(fc.string({ unit: 'grapheme-ascii' }), (text) => {
    const write = `printf %s ${quote(`SECRET${text.replaceAll('\0', '')}`)} >file; ls`;
    expect(withoutFileContents(write)).toBe('printf […] […] >file; ls');
    expect(withoutFileContents(`sh -c ${quote(write)}`)).toBe("sh -c 'printf […] […] >file; ls'");
  });
  fc.assert(property, { seed: 1 });
});
