// The flags that a profile remembers.
import { InvalidArgumentError } from 'commander';
import { isBranchName } from '../../workers/formats/rules.ts';
import { rulesFor } from '../../workers/runners/claude-rules.ts';
import type { Choices } from '../../workers/state/record.ts';
import type { Command } from '../command.ts';

export interface ChoiceFlags {
  readonly model?: string;
  readonly allow?: string[];
  readonly base?: string;
  readonly copy?: boolean;
}

/** Those that can change between two turns of an epic. */
export const declareAgentChoices = (command: Command): Command =>
  command
    .option('--model <name>', "The agent's model; remembered", parseModel)
    .option(
      '--allow <line>',
      "Let Claude Code run this command, such as 'npm run build'; repeatable, remembered",
      addAllowed,
    );

export const declareEpicChoices = (command: Command): Command =>
  declareAgentChoices(command)
    .option('--base <branch>', 'Start from this branch, and land on it; remembered', parseBase)
    .option('--copy', 'Send the `copy` files of envhop.toml to its target too; remembered')
    .option('--no-copy', 'Stop sending them');

export const choicesOf = ({ model, allow, base, copy }: ChoiceFlags): Choices => ({
  model,
  allow,
  base,
  sendsCopy: copy,
});

function parseModel(text: string): string {
  if (/^(?!-)[^\s\p{C}]{0,300}$/u.test(text)) return text;
  throw new InvalidArgumentError("It takes a model's name.");
}

function parseBase(text: string): string {
  const branch = text.replace(/^origin\//, '');
  if (text === '' || isBranchName(branch)) return branch;
  throw new InvalidArgumentError("It takes a branch's name.");
}

function addAllowed(text: string, earlier: readonly string[] = []): string[] {
  const line = text.trim();
  if (line === '' || rulesFor(line)) return [...earlier, line];
  throw new InvalidArgumentError('It takes the first words of a command, with no variable, redirection or bracket.');
}
