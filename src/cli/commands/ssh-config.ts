import { settingsFile } from '../../base/folders.ts';
import { shortNames } from '../../hops/names.ts';
import { configBlock } from '../../ssh-host/config-block.ts';
import type { Command } from '../command.ts';
import { warn } from '../print.ts';

export function declare(command: Command): void {
  command
    .description(
      'Prints a block for the top of ~/.ssh/config. With it, NAME.envhop is an ssh host for each short name, so ssh, ' +
        'scp, sftp, rsync and git reach any target. The target needs no sshd.',
    )
    .examples('envhop ssh-config', 'ssh gpu.envhop                  with gpu = "ssh:box>docker:torch" under [names]')
    .runs(printBlock);
}

function printBlock(): number {
  const hasNames = shortNames(warn).size > 0;
  process.stdout.write(configBlock());
  if (!hasNames) {
    warn(
      `There is no short name yet. Add one such as gpu = "ssh:box>docker:torch" under [names] in ${settingsFile()}.`,
    );
  }
  return 0;
}
