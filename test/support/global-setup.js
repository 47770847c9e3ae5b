import { bundle } from '../../scripts/lib/bundle.js';

/** Tests import the compiled kernels and start the programs in dist/. */
export async function setup() {
  await bundle();
}
