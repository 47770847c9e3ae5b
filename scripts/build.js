import { bundle } from './lib/bundle.js';

try {
  await bundle();
} catch (error) {
  // esbuild has printed its own errors already.
  if (!error.errors) throw error;
  process.exitCode = 1;
}
