import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { tailOf } from '../../base/reader.ts';
import { dropError } from '../../base/trace.ts';
import type { Clone } from '../../machine/clones.ts';
import { type Git, gitFailed } from '../git.ts';

type Transfer = readonly ['fetch' | 'push', ...string[]];

/** What a target sends is checked before it is kept. */
const SETTINGS = ['-c', 'protocol.fd.allow=always', '-c', 'fetch.fsckObjects=true'];

/** Runs a fetch or a push here, whose remote `fd::3` is a repository in the clone's target. */
export async function transferCommits(git: Git, args: Transfer, clone: Clone, repository: string): Promise<void> {
  const server = await clone.serve(args[0] === 'fetch' ? 'upload-pack' : 'receive-pack', repository);
  const complaint = tailOf(server.stderr);
  const reply = await git.run([...SETTINGS, ...args], (socket) => {
    // git closes its side after the pack, and still waits for the verdict.
    socket.allowHalfOpen = true;
    // A broken stream fails git, which then says why.
    socket.pipe(server.stdin.on('error', dropError('sending commits')));
    pipeline(Readable.from(server.stdout.rest()), socket).catch(dropError('receiving commits'));
  });
  if (reply.status === 0) server.stdin.end();
  else server.destroy();
  const stderr = `${await complaint}\n${reply.stderr}`;
  if (reply.status !== 0) throw gitFailed(`Moving commits over ${clone.machine.target.id}`, { ...reply, stderr });
}
