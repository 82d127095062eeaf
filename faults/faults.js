import { appendFileSync, rmSync, statfsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { processesOf } from '../lab/lab.js';
import { sh } from './test-bed.js';

function kill(pid) {
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    // It has just ended.
  }
}

/** Each strikes at once, and may return the function that mends it. */
export const FAULTS = {
  'cut the link': ({ wire }) => wire.cut(),
  'kill ssh'({ user }) {
    for (const { pid, command } of processesOf(user)) if (/^\S*\bssh /.test(command)) kill(pid);
  },
  'kill envhop': (_, { pid }) => kill(pid),
  async 'restart the container'(_, { place }) {
    await sh(`docker restart -t 0 ${place.name}`);
  },
  'fill the disk'({ disks }) {
    const fillers = disks.map((disk) => join(disk, 'filler'));
    for (const filler of fillers) {
      const { blocks, bsize } = statfsSync(dirname(filler));
      try {
        appendFileSync(filler, Buffer.alloc((blocks + 1) * bsize));
      } catch (error) {
        if (error.code !== 'ENOSPC') throw error;
      }
    }
    return () => fillers.map((filler) => rmSync(filler, { force: true }));
  },
};
