// What a Claude worker may run. It has no sandbox and nobody to ask, so every other command is refused.
import { quote } from '../../base/quote.ts';
import { plainCommands } from '../../policy/shell/plain.ts';

const PROTOCOL = ['git', 'gh pr', 'printenv', 'envhop handoff'];

const TESTS = [
  ...['npm', 'pnpm', 'yarn', 'bun'].flatMap((program) => [`${program} test`, `${program} run test`]),
  ...['pytest', 'python -m pytest', 'python3 -m pytest', 'uv run pytest', 'node --test'],
  ...['cargo test', 'go test', 'make test', 'make check', 'mvn test', './gradlew test', 'dotnet test'],
];

/** Claude Code's own Bash runs these unasked, and envhop's `exec_command` needs a rule. */
const READ_ONLY = ['ls', 'pwd', 'cat', 'head', 'tail', 'wc', 'grep', 'echo'];

const RULE = /^([A-Z]\w*(\(.+\))?|mcp__[\w*-]+)$/;

/** The rules that allow a command line with any more arguments. One of Claude Code's own rules stands for itself. */
export function rulesFor(text: string): string[] | undefined {
  if (RULE.test(text)) return [text];
  const commands = /[()]/.test(text) ? undefined : plainCommands(text.replace(/[: ]\*$/, ''));
  return commands?.map((words) => `Bash(${quote(...words)}:*)`);
}

export const allowedRules = (chosen: readonly string[], isInTarget: boolean): string[] =>
  [...PROTOCOL, ...TESTS, ...(isInTarget ? READ_ONLY : []), ...chosen].flatMap((text) => rulesFor(text) ?? []);
