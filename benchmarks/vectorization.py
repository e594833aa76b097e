"""Counts the packed floating-point instructions in the graphical lasso's hot loops (x86-64)."""

import os
import re
import tempfile


def main() -> None:
    # Code loaded from the cache cannot be inspected.
    with tempfile.TemporaryDirectory() as empty_cache:
        os.environ["NUMBA_CACHE_DIR"] = empty_cache
        import workbench as wb
        from workbench.kernels import gram_lasso
        from workbench.methods.graphical_lasso import sweeps as glasso_kernels

        wb.GraphicalLasso(0.1).fit(wb.BandDesign(150).sample(200, seed=1).data)
        kernels = (gram_lasso.descend, gram_lasso.combine_rows, gram_lasso.admit_violators)
        for kernel in (*kernels, glasso_kernels._move_columns, glasso_kernels.residual_bound):
            assembly = kernel.inspect_asm(kernel.signatures[0])
            own = assembly[: assembly.index(".Lfunc_end0")]
            packed = re.findall(r"\bv(?:f\w+|add|sub|mul|cmp\w*)pd\b.*%([yz]mm)", own)
            print(f"{kernel.__name__}: {len(packed)} packed operations on {sorted(set(packed))}")


if __name__ == "__main__":
    main()
