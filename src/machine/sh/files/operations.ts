import type { Link } from '../../../link/link.ts';
import type { FileOperations } from '../../files.ts';
import { changeFiles } from './commit.ts';
import { resolveFolder } from './folder.ts';
import { inspect, readWhole } from './inspect.ts';

export const fileOperations = (link: Link): FileOperations => ({
  resolveFolder: async (folder, base) => resolveFolder(link, base ?? (await link.open()).facts.cwd, folder),
  inspect: (path, mostBytes) => inspect(link, path, mostBytes),
  readFile: (path, mostBytes) => readWhole(link, path, mostBytes),
  writeFile: (path, content, signal) =>
    changeFiles(link, async () => [{ entry: await inspect(link, path), content }], signal),
  changeFiles: (plan, signal) => changeFiles(link, plan, signal),
});
