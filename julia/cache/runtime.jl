# Loads the image of JlatCache, and returns its module. Where it can, it calls only code that is compiled already.
# Like load.jl it uses no macro, not even that of a 128-bit literal, because Julia would compile each on every run.
let id = Base.PkgId(Base.UUID("7d1c0a52-93b4-4f0e-a6c1-5be2f48d3a17"), "JlatCache"),
    stem = Base.joinpath(Base.dirname(Base.source_path()), "images", "JlatCache"),
    header = Base.string(stem, ".ji"),
    library = Base.string(stem, ".", Base.Libc.Libdl.dlext)

    Base.lock(Base.require_lock)
    loaded = try
        if Core.isdefined(Base, :get_require_world)
            # Julia looks up every call in an image again, unless nothing has been defined since it started. The
            # image's own methods are no reason to, since its code was compiled with them. So they count as the start.
            start, first_world = Core.Intrinsics.cglobal(:jl_require_world, Core.UInt), Base.get_require_world()
            if Core.:(===)(Base.get_world_counter(), first_world)
                Core.Intrinsics.pointerset(start, Core.Intrinsics.add_int(first_world, 0x0000000000000001), 1, 1)
            end
            try
                Base._tryrequire_from_serialized(id, header, library)
            finally
                Core.Intrinsics.pointerset(start, first_world, 1, 1)
            end
        else
            # Julia 1.10 would have to compile `_tryrequire_from_serialized`, so its steps are taken by hand.
            file = Base.open(header)
            is_whole = Base.isvalid_pkgimage_crc(file, library)
            Base.close(file)
            is_whole || Base.error("the image of JlatCache is damaged")
            modules = Core.getfield(Core.Expr(:list, Base.loaded_modules_array()...), :args)
            Base.resize!(modules, Base.length(Core.getfield(Base.parse_cache_header(header), 3)))
            Base._include_from_serialized(id, header, library, modules)
        end
    finally
        Base.unlock(Base.require_lock)
    end
    Core.isa(loaded, Core.Module) ? loaded : Core.throw(loaded)
end
