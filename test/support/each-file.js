// Test files take turns in one process. Each gets the project's modules afresh, and leaves the environment as it was.
import { afterAll, vi } from 'vitest';

const variables = { ...process.env };
const folder = process.cwd();

vi.resetModules();

afterAll(() => {
  vi.unstubAllEnvs();
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, variables);
  process.chdir(folder);
});
