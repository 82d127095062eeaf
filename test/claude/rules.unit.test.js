import { expect, test } from 'vitest';
import { parseArguments } from '../../src/agents/claude/arguments.ts';
import { permissionFor } from '../../src/agents/claude/permission.ts';
import { Rules } from '../../src/agents/claude/rules.ts';
import { LOCAL } from '../../src/hops/target.ts';

test.for([
  ['git status', 'allow'],
  ['git add "a b" && git commit -m \'$(x)\' 2>&1 | head -5', 'allow'],
  ['npm test', 'allow'],
  ['npm test --more', undefined],
  ['gitk', undefined],
  ['./git status', undefined],
  ['git status; touch a', undefined],
  ['git log $(touch a)', undefined],
  ['git log "`touch a`"', undefined],
  ['git log >a', undefined],
  ['PAGER=x git log', undefined],
  ['git push origin', 'ask'],
  ['git status && sudo /bin/rm -r a', 'deny'],
  ['echo "rm a"', undefined],
  ['git "', 'deny'],
])('rules for Bash hold in a target: %s is %s', ([command, verdict]) => {
  const args = parseArguments(['--allowedTools', 'Bash(git:*),Bash(npm test)', 'Bash(head *)', '-p', 'Bash']);
  const saved = { permissions: { allow: ['Bash(touch:*)'], ask: ['Bash(git push:*)'], deny: ['Bash(rm:*)'] } };
  expect(new Rules(args, {}, { own: [saved], managed: [] }).judge('mcp__envhop__exec_command', command)).toBe(verdict);
});

const CALLS = {
  status: ['env_status', 'read', {}],
  run: ['exec_command', 'command', { cmd: 'rm a' }],
  type: ['write_stdin', 'command', { chars: 'print("\nrm a\n' }],
  wait: ['write_stdin', 'command', {}],
  job: ['env_jobs', 'command', { cmd: 'rm a' }],
  tail: ['env_jobs', 'command', { job: 'a', cmd: '', end: true }],
  read: ['read_file', 'read', {}],
  grep: ['search', 'read', { pattern: 'a' }],
  glob: ['search', 'read', {}],
  write: ['write_file', 'edit', {}],
  edit: ['edit_file', 'edit', {}],
  patch: ['apply_patch', 'edit', {}],
  copy: ['copy', 'edit', { from: 'a', to: 'b' }],
};

function callsThatGet(decision, saved, flags = ['--allowedTools', 'mcp__envhop']) {
  const rules = new Rules(parseArguments(flags), {}, { own: [], managed: [], ...saved });
  const gets = ([name, effect, input]) => {
    const event = { tool_name: `mcp__envhop__${name}`, tool_input: input, permission_mode: 'default' };
    return permissionFor({ event, tool: { name, effect }, here: LOCAL }, rules).permissionDecision === decision;
  };
  return Object.keys(CALLS)
    .filter((call) => gets(CALLS[call]))
    .join(' ');
}

test.for([
  ['Bash', 'run type job'],
  ['Bash(*)', 'run type job'],
  ['Bash(rm *)', 'run type job'],
  ['Bash(git *)', ''],
  ['Edit', 'edit patch'],
  ['Edit(**)', 'edit patch'],
  ['Write', 'write patch copy'],
  ['Read', 'read grep glob write edit patch copy'],
  ['Grep', 'grep'],
  ['Glob', 'glob'],
  ['WebFetch', ''],
  ['mcp__envhop__write_*', 'type wait write'],
  ['mcp__*', Object.keys(CALLS).join(' ')],
])('a rule against %s holds for: %s', ([rule, calls]) => {
  expect(callsThatGet('deny', { own: [{ permissions: { deny: [rule] } }] })).toBe(calls);
  expect(callsThatGet('ask', { managed: [{ permissions: { ask: [rule] } }] })).toBe(calls);
});

test.for([
  ['Read,Edit,Write', 'run type job'],
  ['Bash,Read', 'write edit patch copy'],
  ['', 'run type job read grep glob write edit patch copy'],
  ['default', ''],
])('--tools=%s denies: %s', ([tools, calls]) => {
  expect(callsThatGet('deny', {}, [`--tools=${tools}`])).toBe(calls);
});

test("where only an administrator's rules count, a flag allows nothing", () => {
  const managed = [{ allowManagedPermissionRulesOnly: true }];
  expect(callsThatGet('ask', { managed })).toBe('run type job write edit patch copy');
});
