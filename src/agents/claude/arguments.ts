import { EnvhopError } from '../../base/error.ts';
import { type Arguments, findFlag, flagWords, LAUNCH_FLAGS, nameOf, takeFlags } from '../own-flags.ts';

export { findFlag };

/** envhop's own, and `--settings`, of which Claude Code reads only the last. */
const TAKEN = [...LAUNCH_FLAGS, '--settings'] as const;

export type ClaudeArguments = Arguments<(typeof TAKEN)[number]>;

/** Those of Claude Code's commands and flags that start no conversation. */
const PLAIN_COMMANDS = `accept-program agents attach auth auto-mode doctor gateway import install kill logs mcp plugin
  plugins purge respawn rm setup-token stop ultrareview update upgrade`.split(/\s+/);
const PLAIN_FLAGS = ['--help', '-h', '--version', '-v'];

const WITHOUT_HOOKS = ['--bare', '--safe-mode'];
const WITHOUT_HOOKS_VARIABLES = ['CLAUDE_CODE_SIMPLE', 'CLAUDE_CODE_SAFE_MODE'];
const ELSEWHERE = ['--bg', '--background', '--cloud', '--desktop', '--environment', '--tmux'];

export const parseArguments = (argv: readonly string[]): ClaudeArguments => takeFlags(argv, TAKEN);

export const startsConversation = (args: ClaudeArguments): boolean =>
  !PLAIN_COMMANDS.includes(args.rest[0] ?? '') && !findFlag(args, ...PLAIN_FLAGS);

/** Refuses the ways to start in which nothing would keep Claude's own tools from acting on the wrong machine. */
export function refuseUnguarded(args: ClaudeArguments, settings: readonly { env?: Record<string, unknown> }[]): void {
  const environments = [process.env, ...settings.map(({ env }) => env)];
  const isOn = (name: string) => environments.some((env) => /^(1|true|yes|on)$/i.test(String(env?.[name])));
  const hookless = findFlag(args, ...WITHOUT_HOOKS) ?? WITHOUT_HOOKS_VARIABLES.find(isOn);
  if (hookless)
    throw new EnvhopError(
      'refused',
      `${hookless} turns off hooks, which envhop needs. Leave it out, or run plain claude.`,
    );
  const away = findFlag(args, ...ELSEWHERE);
  if (away)
    throw new EnvhopError('refused', `${away} runs Claude away from this envhop. Leave it out, or run plain claude.`);
}

export function valueOfFlag(args: ClaudeArguments, ...names: string[]): string | undefined {
  const words = flagWords(args);
  const index = words.findLastIndex((word) => names.includes(nameOf(word)));
  const word = words[index];
  if (word === undefined) return undefined;
  return word.includes('=') ? word.slice(word.indexOf('=') + 1) : words[index + 1];
}

/** The words that follow a flag which takes a list, each time that it is given. */
export function listOfFlag(args: ClaudeArguments, ...names: string[]): string[] {
  let inList = false;
  return flagWords(args).flatMap((word) => {
    if (!word.startsWith('-')) return inList ? [word] : [];
    inList = names.includes(word);
    return names.includes(nameOf(word)) && !inList ? [word.slice(word.indexOf('=') + 1)] : [];
  });
}
