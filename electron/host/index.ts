// Scripts on hosts, and the files and bytes that they handle.
export * from './batch';
export * from './files';
export * from './frames';
export * from './place';
export * from './record';
export * from './script';
export * from './sections';
