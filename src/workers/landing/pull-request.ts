import { execa } from 'execa';
import * as z from 'zod';
import { EnvhopError, hasCode, messageOf } from '../../base/error.ts';
import { plainLine } from '../../base/text.ts';
import { trace } from '../../base/trace.ts';
import { namesEpic } from '../formats/names.ts';
import { checkJson } from '../formats/problems.ts';
import { isWebAddress } from '../formats/ready-line.ts';
import { outsideGit } from '../git.ts';
import { listOf, type Reason, reason } from './verdict.ts';

const pullRequestSchema = z.object({
  url: z.string().default(''),
  state: z.string(),
  baseRefName: z.string(),
  headRefName: z.string(),
  headRefOid: z.string(),
  isCrossRepository: z.boolean().default(false),
});

export type PullRequest = z.infer<typeof pullRequestSchema>;

const listSchema = z.array(z.object({ title: z.string(), url: z.string().refine(isWebAddress) }));

const GH_MS = 120_000;

/** `which` is a URL, or `auto` for the one open pull request with the epic's id in its title. */
export async function findPullRequest(folder: string, which: string, epic: string): Promise<PullRequest | Reason> {
  try {
    const url = which === 'auto' ? await search(folder, epic) : which;
    const fields = Object.keys(pullRequestSchema.shape).join();
    const found = await gh(folder, ['pr', 'view', url, '--json', fields], pullRequestSchema);
    return { ...found, url: found.url || url };
  } catch (error) {
    if (hasCode(error, 'not-found', 'conflict')) return reason('head', messageOf(error));
    throw error;
  }
}

/** Where origin has the pull request's commits. A fork's branch is not among its own. */
export function refOf({ isCrossRepository, headRefName, url }: PullRequest): string {
  return isCrossRepository ? `refs/pull/${url.split('/').at(-1)}/head` : `refs/heads/${headRefName}`;
}

async function search(folder: string, epic: string): Promise<string> {
  const query = ['--state', 'open', '--search', `${epic} in:title`, '--limit', '200'];
  const all = await gh(folder, ['pr', 'list', ...query, '--json', 'number,title,url'], listSchema);
  const urls = all.filter(({ title }) => namesEpic(title, epic)).map(({ url }) => url);
  const [url] = urls;
  if (!url)
    throw new EnvhopError('not-found', `No open pull request has ${epic} in its title. Open one, or pass --pr URL.`);
  if (urls.length === 1) return url;
  throw new EnvhopError(
    'conflict',
    `Several pull requests have ${epic} in their title: ${listOf(urls)}. Choose with --pr URL.`,
  );
}

async function gh<Value>(cwd: string, args: string[], schema: z.ZodType<Value>): Promise<Value> {
  // Either variable would put colours into the JSON.
  const env = { ...outsideGit(), CLICOLOR_FORCE: '', GH_FORCE_TTY: '', GH_PROMPT_DISABLED: '1' };
  trace('client', { program: 'gh' });
  const options = { cwd, env, extendEnv: false, timeout: GH_MS, reject: false };
  const { failed, code, timedOut, stdout = '', stderr = '' } = await execa('gh', args, options);
  if (code === 'ENOENT') {
    throw new EnvhopError('missing-program', 'A pull request is read through gh, which is not installed. Install it.');
  }
  const task = `gh ${args.slice(0, 2).join(' ')}`;
  if (failed) {
    const isUnknown = /Could not resolve to a|invalid pull request/i.test(stderr);
    const kind = timedOut ? 'timed-out' : 'failed';
    throw new EnvhopError(isUnknown ? 'not-found' : kind, `${task} failed: ${plainLine(stderr || 'no answer')}`);
  }
  const { value, problems } = checkJson(stdout, schema);
  if (value) return value;
  throw new EnvhopError('bad-reply', `${task} failed: ${plainLine(problems.join())}`);
}
