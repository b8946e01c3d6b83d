// Scripts on hosts, and the files and bytes that they handle.
export * from './aside';
export * from './batch';
export * from './curl';
export * from './files';
export * from './frames';
export * from './place';
export * from './script';
export * from './sections';
export * from './streams';
