import { dirname } from 'node:path';
import { trace } from '../../../base/trace.ts';
import type { AppServer } from '../app-server.ts';
import { APP_SERVER } from '../methods.ts';
import { readConfig } from './user-config.ts';

/** `exec --trust`: the person asks Codex to save its trust in this project, unless they have decided already. */
export async function trustProject(server: AppServer, cwd: string): Promise<void> {
  const { execa } = await import('execa');
  trace('client', { program: 'git' });
  const git = await execa('git', ['rev-parse', '--path-format=absolute', '--git-common-dir'], { cwd, reject: false });
  const project = git.failed ? cwd : dirname(git.stdout);
  const { projects } = await readConfig(server, cwd);
  if (projects?.[project]?.trust_level || projects?.[cwd]?.trust_level) return;
  const value = { [project]: { trust_level: 'trusted' } };
  await server.rpc.request(APP_SERVER.configValueWrite, { keyPath: 'projects', value, mergeStrategy: 'upsert' });
}
