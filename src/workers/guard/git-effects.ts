// Which git commands only read, and which can lose work.
import { readOptions } from '../../policy/shell/options.ts';

const wordsOf = (text: string) => new Set(text.split(/\s+/));

const READS =
  wordsOf(`annotate archive blame cat-file check-attr check-ignore check-mailmap check-ref-format cherry clone
  count-objects describe diff diff-files diff-index diff-tree for-each-ref fsck grep help log ls-files ls-remote ls-tree
  merge-base merge-tree name-rev range-diff rev-list rev-parse shortlog show show-branch show-ref status var verify-commit
  verify-tag version whatchanged`);

/** The subcommands that only read. An empty one stands for none. */
const READING_FORMS: Readonly<Record<string, RegExp>> = {
  stash: /^(list|show|create)$/,
  worktree: /^list$/,
  remote: /^(|show|get-url)$/,
  notes: /^(|list|show|get-ref)$/,
  submodule: /^(|status|summary)$/,
  reflog: /^(?!expire$|delete$|drop$|write$)/,
  lfs: /^(|ls-files|status|env|version)$/,
  bisect: /^log$/,
  // Making and deleting tags is denied to everyone.
  tag: /^/,
};

export const CAN_LOSE_WORK = wordsOf(`am apply checkout checkout-index cherry-pick clean merge mv pull read-tree rebase
  reset restore revert rm sparse-checkout stash switch`);

const BRANCH_FILTERS = '--contains --no-contains --merged --no-merged --points-at';

export const readBranchOptions = (args: readonly string[]) =>
  readOptions(args, {
    valued: '-u --set-upstream-to --sort --format',
    flags: `--force --move --copy --list --delete --unset-upstream --edit-description ${BRANCH_FILTERS}`,
    anywhere: true,
  });

export function readConfigOptions(args: readonly string[]) {
  const edits = '--unset --unset-all --remove-section --rename-section --edit';
  const options = readOptions(args, {
    valued: '-f --file -t --type --blob --default --comment --value',
    flags: `--global --system --local --worktree --get --get-all --get-regexp --get-urlmatch --list ${edits}`,
    anywhere: true,
  });
  const { operands, given, has } = options;
  const [first = '', second] = operands;
  const isVerb = /^(set|unset|edit|(remove|rename)-section)$/.test(first);
  const gets = first === 'get' || given.some(({ name }) => name.startsWith('--get'));
  const writes = isVerb || has('-e', ...edits.split(' ')) || (operands.length > 1 && !gets);
  return { ...options, writes, key: (isVerb ? second : first)?.toLowerCase() };
}

export function onlyReads(verb: string, args: readonly string[]): boolean {
  if (READS.has(verb) || args[0] === '-h' || args[0] === '--help') return true;
  if (verb === 'config') return !readConfigOptions(args).writes;
  if (verb === 'branch') {
    const { operands, has } = readBranchOptions(args);
    if (has('-u', '--set-upstream-to', '--unset-upstream', '--edit-description')) return false;
    return operands.length === 0 || has('-l', '--list', ...BRANCH_FILTERS.split(' '));
  }
  const { operands, has } = readOptions(args, { valued: '-m --message --ref', anywhere: true });
  if (verb === 'symbolic-ref') return operands.length < 2 && !has('-d', '--delete');
  return Object.hasOwn(READING_FORMS, verb) && Boolean(READING_FORMS[verb]?.test(operands[0] ?? ''));
}
