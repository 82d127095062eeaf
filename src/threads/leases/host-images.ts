import { EnvhopError } from '../../base/error.ts';
import type { LeasePlan } from '../../leases/plan.ts';

/** Podman and Apptainer read these from the host's own files, as they do a path. */
const ON_HOST =
  /^([/~.]|(dir|tarball|sif|oci|oci-archive|docker-archive|docker-daemon|containers-storage|ostree|instance|file):)|\.(sif|simg|sqsh)$/i;
const LEAVES_FOLDER = /(^|\/)\.\.(\/|$)/;

/** An image that is a file or folder of the host would be a mount under another name, which no agent may choose. */
export function refuseImageFromHost({ imageChosenBy, spec: { image = '' } }: LeasePlan): void {
  if (imageChosenBy === 'person' || !(ON_HOST.test(image) || LEAVES_FOLDER.test(image))) return;
  throw new EnvhopError(
    'refused',
    `An agent can name only a registry's image, such as python:3, and ${image} would come from the host's files. ` +
      'The person can name it in a template of their config.toml.',
  );
}
