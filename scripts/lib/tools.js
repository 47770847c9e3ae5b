// The programs that tests, the benchmark and `npm start` use: where they are and how to get them.
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { CACHE } from './paths.js';
import { capture, findPrograms, run, WINDOWS } from './processes.js';

const BROWSER_NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];
const BROWSER_PATHS = [
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  'C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe',
  'C:\\Program Files (x86)\\Microsoft\\Edge\\Application\\msedge.exe',
];
const POSTGRES_FOLDERS = [
  join(CACHE, 'postgres', WINDOWS ? 'Library/bin' : 'bin'),
  '/usr/lib/postgresql/18/bin',
  '/usr/pgsql-18/bin',
  '/opt/homebrew/opt/postgresql@18/bin',
  'C:\\Program Files\\PostgreSQL\\18\\bin',
];

const DESKTOP_RECORD = join(CACHE, 'vscode/executable.txt');

export const HAS_DISPLAY =
  process.platform !== 'linux' || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);

/** micromamba writes to the home folder, so it gets another, and is shown the user's settings by name. */
function condaEnvironment(home) {
  const settings = (name) => [join(homedir(), name)].find(existsSync);
  return {
    CONDARC: settings('.condarc'),
    MAMBARC: settings('.mambarc'),
    ...process.env,
    HOME: home,
    USERPROFILE: home,
    MAMBA_ROOT_PREFIX: home,
    CONDA_PKGS_DIRS: join(home, 'pkgs'),
  };
}

function fromConda(folder, specification) {
  const args = (prefix) => [
    'create',
    '-y',
    '-p',
    prefix,
    '--override-channels',
    '-c',
    'conda-forge',
    specification,
  ];
  return {
    command: `micromamba ${args(`.cache/${folder}`).join(' ')}`,
    fetch() {
      const [micromamba] = findPrograms('micromamba');
      if (!micromamba) throw new Error('micromamba is not on the PATH');
      console.error(`Fetching ${specification} from conda-forge into .cache`);
      const prefix = join(CACHE, folder);
      const downloads = join(CACHE, `${folder}-downloads`);
      try {
        run(micromamba, [...args(prefix), '--quiet'], { env: condaEnvironment(downloads) });
      } catch (error) {
        rmSync(prefix, { recursive: true, force: true });
        throw error;
      } finally {
        rmSync(downloads, { recursive: true, force: true });
      }
    },
  };
}

/** `find` gives a path or undefined, `command` is what a person would type, and `fetch` writes only to .cache. */
export const TOOLS = {
  postgres: {
    title: 'PostgreSQL 18',
    /** The folder of its programs. */
    find: () =>
      findPrograms('postgres', POSTGRES_FOLDERS)
        .filter((path) => / 18\.\d/.test(capture(path, ['--version'])))
        .map(dirname)[0],
    ...fromConda('postgres', 'postgresql=18.6'),
  },
  postgres13: {
    title: 'PostgreSQL 13',
    find: () =>
      findPrograms('postgres', [join(CACHE, 'postgres13', WINDOWS ? 'Library/bin' : 'bin')])
        .filter((path) => / 13\.\d/.test(capture(path, ['--version'])))
        .map(dirname)[0],
    ...fromConda('postgres13', 'postgresql=13.23'),
  },
  codeServer: {
    title: 'code-server',
    find: () => findPrograms('code-server', [join(CACHE, 'code-server/bin')])[0],
    ...fromConda('code-server', 'code-server=4.114.0'),
  },
  minio: {
    title: 'MinIO',
    find: () => findPrograms('minio', [join(CACHE, 'minio/bin')])[0],
    ...fromConda('minio', 'minio-server=2025.01.20.14.49.07'),
  },
  age: {
    title: 'age',
    find: () => findPrograms('age', [join(CACHE, 'age/bin')])[0],
    ...fromConda('age', 'age=1.3.1'),
  },
  gpg: {
    title: 'GnuPG',
    find: () => findPrograms('gpg', [join(CACHE, 'gnupg/bin')])[0],
    ...fromConda('gnupg', 'gnupg'),
  },
  desktop: {
    title: 'desktop VS Code',
    find: () =>
      HAS_DISPLAY && existsSync(DESKTOP_RECORD)
        ? [readFileSync(DESKTOP_RECORD, 'utf8')].find(existsSync)
        : undefined,
    command: HAS_DISPLAY ? 'npm test, while online' : 'xvfb-run -a npm test',
    async fetch() {
      if (!HAS_DISPLAY) throw new Error('there is no display to show it on');
      const { downloadAndUnzipVSCode } = await import('@vscode/test-electron');
      writeFileSync(DESKTOP_RECORD, await downloadAndUnzipVSCode({ cachePath: dirname(DESKTOP_RECORD) }));
    },
  },
  chromium: {
    title: 'Chromium',
    find: () =>
      [process.env.CHROMIUM, ...BROWSER_NAMES.flatMap((name) => findPrograms(name)), ...BROWSER_PATHS].find(
        (path) => path && existsSync(path),
      ),
    command:
      { darwin: 'brew install --cask google-chrome', win32: 'winget install Google.Chrome' }[
        process.platform
      ] ?? 'sudo apt-get install chromium',
  },
};

/** The path of a tool, fetched first if need be; undefined, with the reason printed, when it cannot be had. */
export async function obtain(tool) {
  const path = tool.find();
  if (path || !tool.fetch) return path;
  try {
    await tool.fetch();
  } catch (error) {
    console.error(`Could not fetch ${tool.title}: ${error.message}`);
  }
  return tool.find();
}

export function locate(tool) {
  const path = tool.find();
  if (!path) throw new Error(`${tool.title} was not found. To get it: ${tool.command}`);
  return path;
}
