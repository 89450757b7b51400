/* Which paths are taken for the user's own when no pattern says. */
#include "model/query/filter/library_paths.h"

#include "tests/unit/support/unit.h"

TEST(toolchains_and_package_caches_are_libraries)
{
    static const char *const paths[] = {
        "/usr/include/c++/12/bits/stl_vector.h",
        "/opt/rh/gcc-toolset-13/root/usr/include/c++/13/string",
        "/usr/lib/gcc/s390x-redhat-linux/11/include/vecintrin.h",
        "/usr/bin/../lib/gcc/x86_64-linux-gnu/12/../../../../include/c++/12/bits/stl_algo.h",
        "./string/../sysdeps/x86_64/multiarch/strlen-evex.S",
        "/rustc/90b35a6239c3d8bdabc530a6a0816f7ff89a0aaf/library/core/src/ptr/mod.rs",
        "/usr/src/rustc-1.63.0/library/alloc/src/vec/mod.rs",
        "/home/a/.cargo/registry/src/index-6f17d22bba15001f/memchr-2.7.4/src/lib.rs",
        "/srv/env/lib/python3.12/site-packages/flask/app.py",
        "/usr/lib64/python3.9/json/decoder.py",
        "<frozen importlib._bootstrap>",
        "/srv/shop/node_modules/express/lib/router.js",
        "node:internal/modules/cjs/loader",
    };
    for (size_t i = 0; i < ARRAY_LENGTH(paths); i++)
        if (!source_is_library(paths[i]))
            fail_msg("%s is taken for the user's", paths[i]);
}

TEST(a_project_is_own_wherever_it_lies)
{
    static const char *const paths[] = {"/home/a/shop/include/cart.h",
                                        "/usr/src/app/server.js",
                                        "src/main.rs",
                                        "/opt/shop/lib/cart.py",
                                        "/builddir/build/BUILD/shop-1.0/library/cart.cc",
                                        "<string>"};
    for (size_t i = 0; i < ARRAY_LENGTH(paths); i++)
        if (source_is_library(paths[i]))
            fail_msg("%s is taken for a library's", paths[i]);
}

TEST(go_goes_by_its_root_or_with_trimmed_paths_by_package)
{
    assert_true(go_source_is_library("/opt/go/src/sort/sort.go", "/opt/go/src/"));
    assert_true(go_source_is_library("/home/a/go/pkg/mod/example.com/x@v1.2.0/x.go", "/opt/go/src/"));
    assert_false(go_source_is_library("/home/a/go/src/shop/sort/sort.go", "/opt/go/src/"));
    assert_true(go_source_is_library("net/http/server.go", NULL));
    assert_true(go_source_is_library("example.com/x@v1.2.0/x.go", NULL));
    assert_false(go_source_is_library("example.com/shop/net/server.go", NULL));
}

RUN(CASE(toolchains_and_package_caches_are_libraries), CASE(a_project_is_own_wherever_it_lies),
    CASE(go_goes_by_its_root_or_with_trimmed_paths_by_package))
