import type { Extension } from '@electric-sql/pglite';
import { MiB } from '../../core/base/bytes.ts';
import type { Guard } from '../../core/io/postgres-backend.ts';

// A dump's code runs as superuser, so it is confined from outside, where WebAssembly meets JavaScript.

const WASM_PAGE = 64 * 1024;
const INITIAL_MEMORY = 128 * MiB;
// As Emscripten numbers them.
const EACCES = 2;
const O_TRUNC = 512;
/** The only files that the server itself writes from their start. `COPY TO` and `lo_export` do so to any other. */
const OWN_FILES =
  /^(\/pglite\/data\/)?(base\/pgsql_tmp\/pgsql_tmp[\d.]+|(global|base\/\d+)\/pg_(internal\.init\.\d+|filenode\.map\.tmp)|pg_stat\/pgstat\.tmp)$/;

declare const WebAssembly: { Memory: new (pages: { initial: number; maximum: number }) => object };

interface FileStream {
  node: { name: string };
}

type StreamOperation = (stream: FileStream, ...rest: unknown[]) => number;

/** The parts of Emscripten's file system that are changed here. */
export interface EmscriptenFiles {
  ErrnoError: new (errno: number) => Error;
  open(path: unknown, flags: unknown, ...rest: unknown[]): unknown;
  filesystems: { NODEFS: { stream_ops: Record<'read' | 'llseek', StreamOperation> } };
}

/** Caps the server's memory, and takes away its sockets and any way to run JavaScript. */
export function confinement(memoryMiB: number): Extension {
  // A library that is loaded could otherwise bring JavaScript with it.
  globalThis.eval = (): never => {
    throw new EvalError('The embedded PostgreSQL runs no JavaScript.');
  };
  return {
    name: 'confinement',
    setup(_, options: { instantiateWasm(imports: { env: object }, done: unknown): unknown }) {
      const emscriptenOpts = {
        ...options,
        wasmMemory: new WebAssembly.Memory({
          initial: INITIAL_MEMORY / WASM_PAGE,
          maximum: (memoryMiB * MiB) / WASM_PAGE,
        }),
        instantiateWasm(imports: { env: object }, done: unknown): unknown {
          Object.assign(imports.env, { __syscall_socket: () => -EACCES });
          return options.instantiateWasm(imports, done);
        },
      };
      return Promise.resolve({ emscriptenOpts });
    },
  };
}

/** SQL could otherwise write over a table's file, or fill memory with files. */
export function refuseNewFiles(files: EmscriptenFiles): void {
  const open = files.open.bind(files);
  files.open = (path, flags, ...rest) => {
    if (typeof flags === 'number' && flags & O_TRUNC && !OWN_FILES.test(String(path)))
      throw new files.ErrnoError(EACCES);
    return open(path, flags, ...rest);
  };
}

/**
 * Sees which relations the server turns to. Planning asks each for its size, so this holds for any route to a
 * table: a view, dynamic SQL, or a function that swallows errors.
 */
export class FileWatch {
  private guarded = new Set<number>();
  private refuses = false;
  private readonly touched = new Set<number>();

  constructor(files: EmscriptenFiles) {
    const operations = files.filesystems.NODEFS.stream_ops;
    for (const name of ['read', 'llseek'] as const) {
      const operation = operations[name];
      operations[name] = (stream, ...rest) => {
        const file = Number(stream.node.name);
        if (this.guarded.has(file)) {
          this.touched.add(file);
          if (this.refuses) throw new files.ErrnoError(EACCES);
        }
        return operation(stream, ...rest);
      };
    }
  }

  /** Gives the guarded files that `work` turned to. */
  async during(guard: Guard | undefined, work: () => Promise<void>): Promise<number[]> {
    this.guarded = new Set(guard?.files);
    this.refuses = guard?.refuses ?? false;
    this.touched.clear();
    await work();
    return [...this.touched];
  }
}
