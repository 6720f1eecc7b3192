# Has Pkg resolve the test environment of the active package, and copies it to the folder ARGS[1].
# `Pkg.test` deletes the environment afterwards, so the copy is made by the process that would have run the tests.
import Pkg

keep = """
let environment = dirname(first(Base.load_path()))
    # In a workspace, the package's test folder is the environment.
    if !samefile(environment, $(repr(joinpath(dirname(Base.active_project()), "test"))))
        cp(environment, $(repr(ARGS[1])); force=true)
    end
    exit()
end
"""
withenv("JULIA_PKG_PRECOMPILE_AUTO" => "0") do
    Pkg.test(; julia_args=`--check-bounds=auto -e $keep`)
end
