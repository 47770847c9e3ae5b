import { DumpError } from '../core/base/errors.ts';
import type { OptionValues } from './command.ts';

export const TARGET_VERSION_OPTION = {
  'target-version': { value: 'N', help: 'Leave out what PostgreSQL N refuses, and name it' },
} as const;

/** The major version. People also give it as the server reports it, such as 13.4. */
export function targetVersionOf(options: OptionValues<typeof TARGET_VERSION_OPTION>): number | undefined {
  const given = options['target-version'];
  if (given === undefined) return undefined;
  if (/^[1-9]\d(?:\.\d+)?$/.test(given)) return parseInt(given);
  throw new DumpError('usage', `--target-version takes a version of PostgreSQL from 10 on, not "${given}".`);
}
