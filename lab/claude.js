// The real Claude Code, for the lab. It is no dependency, since that would slow every install from git.
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { lab } from './lab.js';
import { must, ROOT } from './programs.js';

const VERSION = process.env.ENVHOP_TEST_CLAUDE_VERSION || '2.1.358';
const KEY = 'a-key-for-the-scripted-model-only';

/** Puts `claude` on the lab's PATH, fetching it from npm the first time. Returns its native program. */
export function installClaude() {
  const folder = join(ROOT, 'node_modules/.cache', `claude-code-${VERSION}`);
  const program = join(folder, `node_modules/@anthropic-ai/claude-code-${process.platform}-${process.arch}/claude`);
  if (!existsSync(program)) fetchInto(folder);
  unlessDoneByAnother(() => symlinkSync(program, join(lab.dir, 'bin/claude')));
  return program;
}

function fetchInto(folder) {
  mkdirSync(join(folder, '..'), { recursive: true });
  const part = mkdtempSync(`${folder}.part-`);
  try {
    const args = ['install', '--prefix', part, '--ignore-scripts', '--no-audit', '--include=optional'];
    must('npm', [...args, `@anthropic-ai/claude-code@${VERSION}`], { cwd: part, env: { PATH: lab.path } });
    unlessDoneByAnother(() => renameSync(part, folder));
  } finally {
    rmSync(part, { recursive: true, force: true });
  }
}

/** Test files run side by side. */
function unlessDoneByAnother(step) {
  try {
    step();
  } catch (error) {
    if (error.code !== 'EEXIST' && error.code !== 'ENOTEMPTY') throw error;
  }
}

/** The variables that point Claude Code at the scripted model, and at nothing else. */
export const claudeEnvironment = (url, home) => ({
  CLAUDE_CODE_TMPDIR: home,
  ANTHROPIC_BASE_URL: url,
  ANTHROPIC_API_KEY: KEY,
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: '1',
  DISABLE_AUTOUPDATER: '1',
  DISABLE_TELEMETRY: '1',
  DISABLE_ERROR_REPORTING: '1',
});

/** Answers the questions of a first start, and saves the user's own settings. */
export function writeClaudeConfig({ home, project }, settings = {}) {
  const state = {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [KEY.slice(-20)], rejected: [] },
    projects: { [project]: { hasTrustDialogAccepted: true } },
  };
  mkdirSync(join(home, '.claude'), { recursive: true });
  writeFileSync(join(home, '.claude.json'), JSON.stringify(state));
  writeFileSync(join(home, '.claude/settings.json'), JSON.stringify(settings));
}
