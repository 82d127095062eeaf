// The real OpenCode, for the lab. It talks to the scripted Messages API of claude-model.js.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { installFromNpm } from './npm-program.js';

const VERSION = process.env.ENVHOP_TEST_OPENCODE_VERSION || '1.19.5';

/** OpenCode gives a model of this name `apply_patch` in place of `edit` and `write`. */
export const PATCHING_MODEL = 'scripted/gpt-5';

/** This is the package whose program `opencode-ai` links to. */
export const installOpenCode = () =>
  installFromNpm('opencode', {
    name: `opencode-${process.platform}-${process.arch}`,
    version: VERSION,
    file: 'bin/opencode',
  });

export const OPENCODE_ENVIRONMENT = {
  OPENCODE_DISABLE_AUTOUPDATE: '1',
  OPENCODE_DISABLE_MODELS_FETCH: '1',
  OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
  OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
};

/** Points the user's OpenCode at the scripted model, and at nothing else. Its permissions stay at their defaults. */
export function writeOpenCodeConfig({ home }, url, settings = {}) {
  const folder = join(home, '.config/opencode');
  const model = { attachment: true, modalities: { input: ['text', 'image', 'pdf'], output: ['text'] } };
  const scripted = {
    npm: '@ai-sdk/anthropic',
    options: { baseURL: `${url}/v1`, apiKey: 'a-key-for-the-scripted-model-only' },
    models: { plain: model, 'gpt-5': model },
  };
  const config = {
    model: 'scripted/plain',
    enabled_providers: ['scripted'],
    provider: { scripted },
    share: 'disabled',
  };
  // Unless this looks installed, OpenCode fetches its package for plugin authors at each start, and waits for it.
  const lock = { packages: { '': { dependencies: { '@opencode-ai/plugin': VERSION } } } };
  mkdirSync(join(folder, 'node_modules'), { recursive: true });
  writeFileSync(join(folder, 'package-lock.json'), JSON.stringify(lock));
  writeFileSync(join(folder, 'opencode.json'), JSON.stringify({ ...config, ...settings }));
}
