// The real Claude Code, for the lab.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { installFromNpm } from './npm-program.js';

const VERSION = process.env.ENVHOP_TEST_CLAUDE_VERSION || '2.1.358';
const KEY = 'a-key-for-the-scripted-model-only';

/** Puts `claude` on the lab's PATH. Returns its native program. */
export const installClaude = () =>
  installFromNpm('claude', {
    name: `@anthropic-ai/claude-code-${process.platform}-${process.arch}`,
    version: VERSION,
    file: 'claude',
  });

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
