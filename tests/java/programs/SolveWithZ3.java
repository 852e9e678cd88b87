package programs;

import com.microsoft.z3.BitVecExpr;
import com.microsoft.z3.BoolExpr;
import com.microsoft.z3.Context;
import com.microsoft.z3.Solver;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import org.nativebundle.NativeBundle;

/** Solves 7 x = 42 in eight bits, through Z3's own wrapper. */
public final class SolveWithZ3 {
  private SolveWithZ3() {}

  public static void main(String[] args) throws IOException {
    NativeBundle bundle = NativeBundle.open(MethodHandles.lookup(), "z3");

    Context z3 = new Context();
    BitVecExpr x = z3.mkBVConst("x", 8);
    Solver solver = z3.mkSolver();
    solver.add(new BoolExpr[] {z3.mkEq(z3.mkBVMul(x, z3.mkBV(7, 8)), z3.mkBV(42, 8))});
    System.out.println(solver.check() + " " + solver.getModel().eval(x, false));
    System.out.println(bundle.directory());
    Maps.print();
  }
}
