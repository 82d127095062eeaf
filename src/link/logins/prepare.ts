import { existsSync, writeFileSync } from 'node:fs';
import { access, constants } from 'node:fs/promises';
import { socketFolder, suitsSockets } from '../../base/folders.ts';
import { newNonce } from '../../base/nonce.ts';
import { traceDropped } from '../../base/trace.ts';
import type { NearSide } from '../near-side.ts';
import { hiddenSocketFolder } from '../socket-places.ts';
import ASKPASS from './scripts/askpass.sh';
import INSTALL_ASKPASS from './scripts/install-askpass.sh';

/** Paths on the near side. Each is absent where no folder there will do. */
export interface LoginFiles {
  readonly socket: string | undefined;
  readonly askpass: string | undefined;
}

/** Done for each login, since a temporary folder can be emptied at any time. */
export async function prepareLogin(near: NearSide): Promise<LoginFiles> {
  const name = newNonce().slice(0, 8);
  if (!near.hop) return { socket: `${hiddenSocketFolder() ?? socketFolder()}/${name}`, askpass: await installHere() };
  const { scratch } = (await near.open()).facts;
  const { status } = await near.run(INSTALL_ASKPASS, [ASKPASS.text]);
  return {
    socket: suitsSockets(scratch) ? `${scratch}/${name}` : undefined,
    askpass: status === 0 ? `${scratch}/askpass` : undefined,
  };
}

async function installHere(): Promise<string | undefined> {
  try {
    const path = `${socketFolder()}/askpass`;
    if (!existsSync(path)) writeFileSync(path, `${ASKPASS.text}\n`, { mode: 0o700 });
    await access(path, constants.X_OK);
    return path;
  } catch (error) {
    traceDropped('installing the askpass program', error);
    return undefined;
  }
}
