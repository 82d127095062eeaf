import fc from 'fast-check';
import { parse } from 'smol-toml';
import { expect, test } from 'vitest';
import { patchEnvironment, withEnvironment } from '../../src/agents/codex/hooks/guard.ts';
import { parseArguments } from '../../src/agents/codex/launch/arguments.ts';
import { inlineToml, merge, parseOverride } from '../../src/agents/codex/launch/overrides.ts';
import { planLaunch } from '../../src/agents/codex/launch/plan.ts';

const SEEDED = { seed: 1, numRuns: 500 };

test.for([
  ['e -mx resume --last hi', ['exec', 'resume'], { '--model': ['x'], '--last': [] }, ['hi']],
  ['-C exec resume', ['resume'], { '--cd': ['exec'] }, []],
  ['-i a b -s=read-only', [], { '--image': ['a', 'b'], '--sandbox': ['read-only'] }, []],
  ['exec resume id -i a hi', ['exec', 'resume'], { '--image': ['a'] }, ['id', 'hi']],
  ['exec --config=a=b -', ['exec'], { '--config': ['a=b'] }, ['-']],
  ['exec -- resume --allow', ['exec'], {}, ['resume', '--allow']],
])('reads the command line %s', ([line, command, flags, positionals]) => {
  const args = parseArguments(line.split(' '));
  const byName = Object.fromEntries(args.flags.map(({ name, values }) => [name, values]));
  expect({ ...args, flags: byName }).toEqual({ command, flags, positionals });
});

test.for([
  ['--new x exec hi', ['exec'], [['--new', 'x']], ['hi']],
  ['exec resume --new x id', ['exec', 'resume'], [['--new', 'x']], ['id']],
  ['--switch hi', [], [['--switch']], ['hi']],
  ['--many a b --new=x hi', [], [['--many', 'a', 'b'], ['--new=x']], ['hi']],
  ['fresh hi', ['fresh'], [], ['hi']],
  ['-- fresh', [], [], ['fresh']],
])('reads %s with the words of a newer Codex', ([line, command, flags, positionals]) => {
  const vocabulary = {
    isCommand: (_, word) => word === 'fresh',
    valueCount: (_, flag) => ({ '--new': 1, '--many': Infinity })[flag] ?? 0,
  };
  const args = parseArguments(line.split(' '), vocabulary);
  expect({ ...args, flags: args.flags.map(({ words }) => words) }).toEqual({ command, flags, positionals });
});

test.for([
  [['exec', '--ignore-rules', 'x'], '--ignore-rules cannot be used with envhop'],
  [['--remote', 'ws://x'], '--remote cannot be used with envhop'],
  [['exec', '-s', 'open', 'x'], '--sandbox takes one of'],
  [['exec', '-C', 'nowhere', 'x'], '--cd: there is no folder'],
])('%j is refused by name', ([argv, message]) => {
  expect(() => planLaunch(parseArguments(argv))).toThrow(message);
});

test('no word of a command line is lost or doubled', () => {
  const word = fc.constantFrom('exec', 'resume', '-c', '-i', '-', '--json', '--cd=x', '-sx', 'text', '--odd', '');
  fc.assert(
    fc.property(fc.array(word), (argv) => {
      const { command, flags, positionals } = parseArguments(argv);
      expect([...command, ...flags.flatMap((flag) => flag.words), ...positionals].sort()).toEqual([...argv].sort());
    }),
    SEEDED,
  );
});

test('an override is TOML if it parses and text if not, and later ones merge into earlier', () => {
  const overrides = ['a.b=[1]', 'a.c=two words', 'a.d="x=y"', 'a.b=true'].map(parseOverride);
  expect(merge(...overrides)).toEqual({ a: { b: true, c: 'two words', d: 'x=y' } });
});

test('inline TOML reads back as the same tree', () => {
  const text = fc.oneof(fc.string({ unit: 'binary-ascii' }), fc.string({ unit: 'grapheme' }));
  const { tree } = fc.letrec((tie) => ({
    tree: fc.oneof(
      { maxDepth: 3 },
      text,
      fc.integer(),
      fc.boolean(),
      fc.array(tie('tree'), { maxLength: 3 }),
      fc.dictionary(text, tie('tree'), { maxKeys: 3 }),
    ),
  }));
  fc.assert(
    fc.property(tree, (value) => {
      expect(JSON.stringify(parse(`value = ${inlineToml(value)}`).value)).toBe(JSON.stringify(value));
    }),
    SEEDED,
  );
});

test("a patch's environment is read only from its second line, and can be set", () => {
  const patch = '*** Begin Patch\n*** Add File: a\n+*** Environment ID: content\n*** End Patch';
  expect(patchEnvironment(patch)).toBeUndefined();
  for (const form of [patch, `\n  ${patch}`, patch.replaceAll('\n', '\r\n'), `<<'EOF'\n${patch}\nEOF`]) {
    expect(patchEnvironment(withEnvironment(form, 'ssh:h>docker:c'))).toBe('ssh:h>docker:c');
  }
});
