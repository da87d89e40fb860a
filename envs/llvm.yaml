# Jobs run in mobcore's own Python environment. With --sdm conda, this gives them an LLVM for Dr.Jit.
channels: [conda-forge]
dependencies: [libllvm19]
